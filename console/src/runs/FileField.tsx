import { useMutation } from "@tanstack/react-query";
import { LoaderCircle, Paperclip, X } from "lucide-react";
import { useEffect, useRef } from "react";
import { messageOf } from "@/api";
import { Field, IconButton, Input, type SchemaField } from "@/ui";
import { isFile, upload } from "./files";

/** Uploads what is chosen or dropped, and gives it in the shape that the schema asks for. */
export function FileField({ schema, label, value, onChange, required, error }: SchemaField) {
  const isList = schema.type === "array";
  const takesId = (isList ? schema.items : schema)?.type === "string";
  const chosen: unknown[] = value == null ? [] : Array.isArray(value) ? value : [value];
  const give = (files: unknown[]) => onChange(isList ? files : files.at(-1));

  // Other fields may be filled in during an upload, and an older `onChange` would drop what was typed.
  const add = useRef<(files: unknown[]) => void>(null);
  useEffect(() => {
    add.current = (files) => give([...chosen, ...files]);
  });
  const uploading = useMutation({
    mutationFn: (files: File[]) => Promise.all(files.map(upload)),
    onSuccess: (files) => add.current?.(takesId ? files.map(({ file_id }) => file_id) : files),
  });
  const input = useRef<HTMLInputElement>(null);
  useEffect(
    () => input.current?.setCustomValidity(uploading.isPending ? "Wait for the upload." : ""),
    [uploading.isPending],
  );

  function nameOf(file: unknown): string {
    const uploaded = uploading.data?.find(({ file_id }) => file_id === file);
    return String(isFile(file) ? (file.name ?? file.file_id) : (uploaded?.name ?? file));
  }
  return (
    <Field
      label={label}
      hint={schema.description}
      error={uploading.error ? messageOf(uploading.error) : error}
      aside={required && <span className="field-required">Required</span>}
    >
      {chosen.map((file, index) => (
        <div key={index} className="row run-file">
          <Paperclip />
          <span className="grow truncate">{nameOf(file)}</span>
          <IconButton
            icon={X}
            size="small"
            label={`Remove ${nameOf(file)}`}
            onClick={() => give(chosen.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div className="run-drop">
        <Input
          ref={input}
          type="file"
          multiple={isList}
          onChange={({ target }) => {
            if (target.files?.length) uploading.mutate([...target.files]);
            target.value = "";
          }}
        />
        {uploading.isPending && <LoaderCircle className="spin" />}
        <span aria-hidden>
          {uploading.isPending
            ? "Uploading…"
            : `Choose or drop ${isList ? "files" : chosen.length ? "another file" : "a file"}`}
        </span>
      </div>
    </Field>
  );
}
