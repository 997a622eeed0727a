import { Connection } from "./connection";
import { transport } from "./transport";

export const sidecar = new Connection(transport);
