import { useMutation } from "@tanstack/react-query";
import { ArrowUp, ImagePlus, Square, X } from "lucide-react";
import { useRef, useState } from "react";
import { messageOf, useCan, type Schemas } from "@/api";
import { upload } from "@/runs/files";
import { Checkbox, IconButton, Notice } from "@/ui";
import { Picture } from "./Picture";

interface ComposerProps {
  isBusy: boolean;
  /** `onTaken` says that the server has the message. Until then it stays here. */
  onSend: (message: Schemas["MessageRequest"], onTaken: () => void) => void;
  onStop: () => void;
}

export function Composer({ isBusy, onSend, onStop }: ComposerProps) {
  const takesPictures = useCan("editor");
  const [text, setText] = useState("");
  const mayRun = useCan("runner");
  const [allowsRuns, setAllowsRuns] = useState(false);
  const picture = useMutation({ mutationFn: upload });
  const chooser = useRef<HTMLInputElement>(null);
  const isReady = !isBusy && !picture.isPending && !!(text.trim() || picture.data);

  function send() {
    if (!isReady) return;
    const message = {
      text: text.trim() || "Turn this picture into a workflow.",
      file_id: picture.data?.file_id,
      allow_runs: allowsRuns,
    };
    onSend(message, () => {
      setText((now) => (now.startsWith(text) ? now.slice(text.length) : now));
      picture.reset();
      setAllowsRuns(false);
    });
  }
  function attach(files: FileList | null, event?: { preventDefault(): void }) {
    if (!takesPictures || !files?.[0]) return;
    event?.preventDefault();
    picture.mutate(files[0]);
  }

  return (
    <div className="chat-composer">
      {picture.error && <Notice tone="danger">{messageOf(picture.error)}</Notice>}
      {picture.data && (
        <div className="row chat-attached">
          <Picture fileId={picture.data.file_id} />
          <span className="grow truncate">{picture.data.name}</span>
          <IconButton icon={X} size="small" label="Remove the picture" onClick={picture.reset} />
        </div>
      )}
      <textarea
        aria-label="Message"
        placeholder={takesPictures ? "Describe a change, or paste a flowchart" : "Ask the assistant"}
        rows={2}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onPaste={(event) =>
          !event.clipboardData.getData("text/plain") && attach(event.clipboardData.files, event)
        }
        onDrop={(event) => attach(event.dataTransfer.files, event)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          send();
        }}
      />
      <div className="row">
        {takesPictures && (
          <>
            <IconButton
              icon={ImagePlus}
              size="small"
              label="Attach a picture"
              busy={picture.isPending}
              onClick={() => chooser.current?.click()}
            />
            <input
              ref={chooser}
              type="file"
              hidden
              accept="image/png,image/jpeg,image/gif,image/webp,application/pdf"
              onChange={({ target }) => {
                attach(target.files);
                target.value = "";
              }}
            />
          </>
        )}
        {mayRun && (
          <Checkbox
            label="Allow real runs"
            checked={allowsRuns}
            onChange={({ target }) => setAllowsRuns(target.checked)}
          />
        )}
        <span className="grow" />
        {isBusy ? (
          <IconButton icon={Square} size="small" variant="secondary" label="Stop" onClick={onStop} />
        ) : (
          <IconButton
            icon={ArrowUp}
            size="small"
            variant="primary"
            label="Send"
            disabled={!isReady}
            onClick={send}
          />
        )}
      </div>
    </div>
  );
}
