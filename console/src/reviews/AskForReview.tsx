import { GitPullRequest } from "lucide-react";
import { useState, type ComponentProps } from "react";
import { useNavigate } from "react-router";
import { api, data, mainOf, refreshWorkflow } from "@/api";
import { Button, Field, FormDialog, Input, TextArea } from "@/ui";
import { requestPath } from "./queries";

interface AskForReviewProps extends Pick<ComponentProps<typeof Button>, "variant"> {
  workflowId: string;
  /** By default, the main line. */
  branch?: string;
}

export function AskForReview({ workflowId, branch, variant }: AskForReviewProps) {
  const navigate = useNavigate();
  const [isOpen, setOpen] = useState(false);
  const [title, setTitle] = useState("");
  const [description, setDescription] = useState("");
  async function ask() {
    const params = { path: { workflow_id: mainOf(workflowId) } };
    const body = { title: title.trim(), description, branch };
    const { number } = await data(api.POST("/workflows/{workflow_id}/change-requests", { params, body }));
    await navigate(requestPath(workflowId, number));
    void refreshWorkflow(mainOf(workflowId));
  }
  return (
    <>
      <Button variant={variant} icon={GitPullRequest} onClick={() => setOpen(true)}>
        Ask for a review
      </Button>
      {isOpen && (
        <FormDialog
          title={`Ask for a review of ${branch ?? "the main line"}`}
          action="Open the request"
          onSubmit={ask}
          onClose={() => setOpen(false)}
        >
          <p>The request follows later edits. Send its address to whoever should review it.</p>
          <Field label="Title">
            <Input
              required
              pattern=".*\S.*"
              maxLength={255}
              value={title}
              onChange={({ target }) => setTitle(target.value)}
            />
          </Field>
          <Field label="Description">
            <TextArea
              placeholder="Optional"
              value={description}
              onChange={({ target }) => setDescription(target.value)}
            />
          </Field>
        </FormDialog>
      )}
    </>
  );
}
