/** JSON-RPC's and LSP's codes for what this side refuses. */
export const ErrorCode = { methodNotFound: -32601, internal: -32603, cancelled: -32800 } as const;

export interface WireError {
  code: number;
  message: string;
  data?: Record<string, unknown>;
}

/** Why a request failed. `kind` is the sidecar's, or `cancelled`, or `lost` when the connection ended first. */
export class Failure extends Error {
  override readonly name = "Failure";

  constructor(
    message: string,
    readonly kind?: string,
    readonly data: Record<string, unknown> = {},
    readonly code: number = kind === "cancelled" ? ErrorCode.cancelled : ErrorCode.internal,
  ) {
    super(message);
  }

  static from(error: unknown): Failure {
    return error instanceof Failure ? error : new Failure(error instanceof Error ? error.message : String(error));
  }

  static fromWire({ code, message, data }: WireError): Failure {
    const kind = code === ErrorCode.cancelled ? "cancelled" : (data?.kind as string | undefined);
    return new Failure(message, kind, data, code);
  }

  toWire(): WireError {
    return { code: this.code, message: this.message, data: { ...this.data, kind: this.kind } };
  }
}

export const cancelled = () => new Failure("The request was cancelled.", "cancelled");

export const lost = () => new Failure("The connection to Pillion was lost.", "lost");
