import { Page } from "@/ui";

export default function InboxPage() {
  return <Page title="Inbox">{null}</Page>;
}
