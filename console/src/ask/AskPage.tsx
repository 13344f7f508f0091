import { Page } from "@/ui";

export default function AskPage() {
  return <Page title="Ask">{null}</Page>;
}
