import "./code.css";
import {
  useEffect,
  useEffectEvent,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
  type Ref,
} from "react";
import { toast } from "../Toasts";
import type { Handle, Options } from "./view";

let loaded: typeof import("./view") | undefined;

/** CodeMirror is large, so it comes when a form may need it. */
export const loadCodeEditor = () => import("./view").then((module) => (loaded = module), toast.error);

interface CodeEditorProps extends Omit<Options, "isReadOnly"> {
  ref?: Ref<Pick<Handle, "insert">>;
  onFocus?: () => void;
}

/** Tab always leaves it, as it does any other field. */
export function CodeEditor({ ref, onFocus, ...options }: CodeEditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const handle = useRef<Handle>(undefined);
  const [module, setModule] = useState(loaded);
  const hasFocus = useRef(false);
  const current = useEffectEvent(() => ({
    ...options,
    isReadOnly: !!host.current?.closest("fieldset:disabled"),
  }));

  useEffect(() => void loadCodeEditor().then(() => setModule(loaded)), []);
  useLayoutEffect(() => {
    if (!module || !host.current) return;
    const mounted = (handle.current = module.mount(host.current, current()));
    if (hasFocus.current) host.current.focus();
    return mounted.destroy;
  }, [module]);
  useLayoutEffect(() => handle.current?.update(current()));
  useImperativeHandle(ref, () => ({ insert: (text) => handle.current?.insert(text) }));

  return (
    <>
      <div
        ref={host}
        className="control code-editor"
        data-tall={options.isTall || undefined}
        data-mistake={options.mistakes?.[0]}
        tabIndex={module ? undefined : -1}
        onFocus={() => {
          hasFocus.current = true;
          onFocus?.();
        }}
        onBlur={() => (hasFocus.current = false)}
      >
        {!module && options.value}
      </div>
      {options.isTall && (
        <p className="field-notes form-tool">Ctrl+] indents, and Ctrl+[ takes that back. On a Mac, use ⌘.</p>
      )}
    </>
  );
}
