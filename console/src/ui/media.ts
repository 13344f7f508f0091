import { useSyncExternalStore } from "react";

const PHONE = matchMedia("(width < 768px)");

function subscribe(notify: () => void) {
  PHONE.addEventListener("change", notify);
  return () => PHONE.removeEventListener("change", notify);
}

export function useIsPhone(): boolean {
  return useSyncExternalStore(subscribe, () => PHONE.matches);
}
