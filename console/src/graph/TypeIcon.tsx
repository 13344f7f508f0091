import {
  BookOpen,
  Bot,
  Box,
  Calculator,
  Code,
  FileText,
  Flag,
  Funnel,
  GitFork,
  Globe,
  Image,
  Link,
  LogOut,
  Merge,
  MessageSquare,
  Play,
  Plug,
  RefreshCw,
  Repeat,
  Scale,
  ScanText,
  Sparkles,
  SquareFunction,
  StickyNote,
  Table2,
  Tags,
  Type,
  UserCheck,
  Variable,
  Workflow,
  Wrench,
  Zap,
  type LucideIcon,
} from "lucide-react";
import { own } from "./model";

/** By the catalog's word for a picture. */
const PICTURES: Record<string, LucideIcon> = {
  play: Play,
  bolt: Zap,
  branch: GitFork,
  person: UserCheck,
  repeat: Repeat,
  cycle: RefreshCw,
  exit: LogOut,
  workflow: Workflow,
  speech: MessageSquare,
  flag: Flag,
  box: Box,
  note: StickyNote,
  calculator: Calculator,
  function: SquareFunction,
  table: Table2,
  text: Type,
  code: Code,
  merge: Merge,
  variable: Variable,
  filter: Funnel,
  link: Link,
  document: FileText,
  sparkles: Sparkles,
  robot: Bot,
  book: BookOpen,
  tags: Tags,
  scales: Scale,
  scan: ScanText,
  picture: Image,
  globe: Globe,
  wrench: Wrench,
};

export function TypeIcon({ icon = "", hue }: { icon?: string; hue?: number }) {
  const Picture = own(PICTURES, icon) ?? Plug;
  return (
    <span className="type-icon" data-hue={hue}>
      <Picture />
    </span>
  );
}
