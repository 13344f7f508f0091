import { useEffect, useState } from "react";

/** The value once it has stopped changing, so that a drag or a typed word makes one request and not many. */
export function useSettled<Value>(value: Value, milliseconds = 80): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}
