import { useEffect, useRef, useState } from "preact/hooks";
import { Failure } from "pillion-client";
import { sidecar, type Heard } from "./sidecar";

export interface Query<T> {
  data?: T;
  error?: string;
  set: (data: T) => void;
  reload: () => void;
}

/** Fetches again when an input changes or the connection returns. The old data shows meanwhile. */
export function useQuery<T>(fetch: () => Promise<T>, inputs: unknown[] = []): Query<T> {
  const [state, setState] = useState<{ data?: T; error?: string }>({});
  const [reloads, setReloads] = useState(0);
  const latest = useRef(0);
  useEffect(() => {
    const mine = ++latest.current;
    fetch().then(
      (data) => {
        if (mine === latest.current) setState({ data });
      },
      (error: unknown) => {
        if (mine === latest.current) setState(({ data }) => ({ data, error: Failure.from(error).message }));
      },
    );
  }, [sidecar.generation.value, reloads, ...inputs]);
  return {
    ...state,
    set: (data) => {
      latest.current++;
      setState({ data });
    },
    reload: () => setReloads((count) => count + 1),
  };
}

export function useNotification<N extends keyof Heard>(method: N, listener: (params: Heard[N]) => void): void {
  const current = useRef(listener);
  current.current = listener;
  useEffect(() => sidecar.on(method, (params) => current.current(params)), [method]);
}

/** Work that the person starts, whose failure shows beside the control. It cannot be started again while it runs. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const running = useRef(false);
  function finish(error?: string): void {
    running.current = false;
    setState({ busy: false, error });
  }
  function run(work: () => Promise<unknown>): void {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    work().then(
      () => finish(),
      (error: unknown) => finish(Failure.from(error).message),
    );
  }
  return { ...state, run };
}

const TYPING_PAUSE_MS = 150;

/** The value, once it has stopped changing. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
