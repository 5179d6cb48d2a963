import { asFailure } from "./api";

export interface Query<T> {
  /** The last good answer. It outlives a later error. */
  readonly value: T | undefined;
  readonly error: string | undefined;
}

/** Fetches now and whenever `triggers` change, with at most one request in flight. */
export function query<T>(triggers: () => unknown, fetch: () => Promise<T>): Query<T> {
  let value = $state.raw<T>();
  let error = $state<string>();
  let repeats = $state(0);
  let busy = false;
  let stale = false;

  $effect(() => {
    void [triggers(), repeats];
    stale = busy;
    if (busy) return;
    busy = true;
    fetch()
      .then((answer) => ([value, error] = [answer, undefined]))
      .catch((cause: unknown) => (error = asFailure(cause).message))
      .finally(() => {
        busy = false;
        if (stale) repeats++;
      });
  });

  return {
    get value() {
      return value;
    },
    get error() {
      return error;
    },
  };
}
