import { GitBranch } from "lucide-react";
import type { ComponentType } from "react";
import { branchOf } from "@/api";
import type { EditorHandle } from "@/editor/handle";
import { ButtonLink, Empty } from "@/ui";
import { pathOf } from "./queries";

/** For a panel of the editor that knows nothing of branches. */
export function mainLineOnly(Panel: ComponentType<EditorHandle>) {
  return function MainLineOnly(handle: EditorHandle) {
    if (!branchOf(handle.workflowId)) return <Panel {...handle} />;
    const link = <ButtonLink to={pathOf(handle.workflowId)}>Open the main line</ButtonLink>;
    return <Empty icon={GitBranch} title="This works only on the main line" action={link} />;
  };
}
