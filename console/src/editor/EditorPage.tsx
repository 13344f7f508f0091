import { Page } from "@/ui";

export default function EditorPage() {
  return <Page title="Editor">{null}</Page>;
}
