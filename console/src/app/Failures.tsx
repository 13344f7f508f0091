import { Compass } from "lucide-react";
import { useRouteError } from "react-router";
import { ButtonLink, Empty, ErrorState, useTitle } from "@/ui";

export function NotFound() {
  useTitle("Not found");
  return (
    <Empty
      icon={Compass}
      title="There is no such page"
      action={<ButtonLink to="/">Go to the library</ButtonLink>}
    >
      The address may be mistyped, or out of date.
    </Empty>
  );
}

/** Loading the page again also mends the usual cause: an upgrade replaced the console's files. */
export function Crash() {
  return <ErrorState error={useRouteError()} onRetry={() => location.reload()} />;
}
