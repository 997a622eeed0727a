export type * from "../../../protocol/generated.js";
export type {
  ClientRequests as ProtocolRequests,
  Notifications as ProtocolNotifications,
} from "../../../protocol/generated.js";
export { Client, type ConnectionState, type Transport, type TransportEvents } from "./client.js";
export { ErrorCode, Failure } from "./failure.js";
export type { CallOptions } from "./generated.js";
export type { ClientRequests, Handshake, MessageAction, Notifications, Progress } from "./messages.js";
export type * from "./page.js";
export { Peer, type RpcMessage } from "./peer.js";
export { connect, overWebSocket } from "./websocket.js";
