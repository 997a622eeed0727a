export { Failure } from "pillion-client";
