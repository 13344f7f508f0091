import { useQuery } from "@tanstack/react-query";
import { useEffect, useState, type ReactNode } from "react";
import { IdentityContext, identityQuery, signIn, type Identity } from "@/api/session";
import { Dialog, Loaded, Loading, Notice, toast } from "@/ui";
import { SignInForm, SignInPage } from "./SignInForm";

/** Shows its children to someone who is signed in, and the sign-in to anyone else. */
export function SignedIn({ children }: { children: ReactNode }) {
  const query = useQuery(identityQuery);
  const isFollowingLink = useLink();
  // When a login runs out, the page stays behind a dialog, and with it whatever is unsaved.
  const [last, setLast] = useState<Identity>();
  const isSomeoneElse = Boolean(last && query.data && whoIs(last) !== whoIs(query.data));
  if (query.data && query.data !== last && !isSomeoneElse) setLast(query.data);
  useEffect(() => {
    if (isSomeoneElse) location.reload();
  }, [isSomeoneElse]);

  if (isFollowingLink || isSomeoneElse) return <Loading label="Signing in" />;
  if (!last) return <Loaded query={query}>{() => <SignInPage />}</Loaded>;
  return (
    <IdentityContext value={last}>
      {children}
      {!query.data && (
        <Dialog title="Sign in again" onClose={() => location.reload()}>
          <Notice>Your login has ended. Sign in to go on where you were.</Notice>
          <SignInForm />
        </Dialog>
      )}
    </IdentityContext>
  );
}

const whoIs = (identity: Identity) => `${identity.customer_id} ${identity.user}`;

const linkToken = () => new URLSearchParams(location.hash.slice(1)).get("login");

/** Signs in with the token of a one-time link. True while it does. */
function useLink(): boolean {
  const [isBusy, setBusy] = useState(() => Boolean(linkToken()));
  useEffect(() => {
    function follow() {
      const token = linkToken();
      if (!token) return;
      history.replaceState(history.state, "", location.pathname + location.search);
      signIn({ link_token: token })
        .catch(toast.error)
        .finally(() => setBusy(false));
    }
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return isBusy;
}
