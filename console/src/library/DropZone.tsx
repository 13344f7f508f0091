import { FileUp } from "lucide-react";
import { useEffect, useEffectEvent, useState, type Ref } from "react";
import { Empty } from "@/ui";

interface DropZoneProps {
  /** The hidden file input, for a button to click. */
  chooser: Ref<HTMLInputElement>;
  onFiles: (files: File[]) => void;
}

/** Takes files that are dropped anywhere in the window, or chosen. */
export function DropZone({ chooser, onFiles }: DropZoneProps) {
  const [isOver, setOver] = useState(false);
  const follow = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setOver(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
    if (event.type === "drop" && event.dataTransfer.files.length) onFiles([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, (event) => follow(event), { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);

  return (
    <>
      <input
        ref={chooser}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          if (target.files?.length) onFiles([...target.files]);
          target.value = "";
        }}
      />
      {isOver && (
        <div className="library-drop">
          <Empty icon={FileUp} title="Drop to import">
            The format of each file is found from its content.
          </Empty>
        </div>
      )}
    </>
  );
}
