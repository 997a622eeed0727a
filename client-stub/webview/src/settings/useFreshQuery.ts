import { useEffect } from "preact/hooks";
import { useQuery, type Query } from "../rpc/hooks";

/** For what other programs change unannounced: it is fetched again when the person comes back to the window. */
export function useFreshQuery<T>(fetch: () => Promise<T>, inputs: unknown[] = []): Query<T> {
  const query = useQuery(fetch, inputs);
  useEffect(() => {
    addEventListener("focus", query.reload);
    return () => removeEventListener("focus", query.reload);
  }, []);
  return query;
}
