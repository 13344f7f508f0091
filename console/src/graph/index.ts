export type { Mark, Marks, Tone } from "./marks";
export { titleOf, type Canvas, type Selection } from "./model";
export { WorkflowGraph } from "./WorkflowGraph";
