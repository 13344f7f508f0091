import { useSyncExternalStore } from "react";

/** A value that lives outside React, with a hook that follows it. */
export function createStore<Value>(value: Value) {
  const listeners = new Set<() => void>();
  const get = () => value;
  function subscribe(listener: () => void) {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }
  function set(next: Value) {
    value = next;
    listeners.forEach((listener) => listener());
  }
  return { get, set, useValue: () => useSyncExternalStore(subscribe, get) };
}
