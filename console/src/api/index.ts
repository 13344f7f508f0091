export { allPages, api, asFile, data } from "./client";
export { readEvents } from "./events";
export { branchOf, lineOf, mainOf } from "./lines";
export { ApiError, messageOf } from "./problems";
export { queryClient } from "./cache";
export { refreshWorkflow, restoreVersion, workflowQuery } from "./queries";
export { useCan, useIdentity, type Role } from "./session";
export type { Schemas } from "./types";
export { whileVisible } from "./whileVisible";
