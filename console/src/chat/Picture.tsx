import { FileText } from "lucide-react";
import { useState } from "react";
import { contentUrl } from "@/runs/files";

/** An uploaded flowchart. A PDF, which no image element shows, becomes a link. */
export function Picture({ fileId }: { fileId: string }) {
  const [unshown, setUnshown] = useState<string>();
  if (unshown === fileId) {
    return (
      <a className="row" href={contentUrl(fileId)} download>
        <FileText />
        Document
      </a>
    );
  }
  return (
    <img
      className="chat-picture"
      src={contentUrl(fileId)}
      alt="The attached flowchart"
      onError={() => setUnshown(fileId)}
    />
  );
}
