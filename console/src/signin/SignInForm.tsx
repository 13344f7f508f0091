import "./signin.css";
import { useMutation } from "@tanstack/react-query";
import { useState, type FormEvent } from "react";
import { useSearchParams } from "react-router";
import { messageOf } from "@/api";
import { signIn } from "@/api/session";
import logo from "@/app/logo.svg";
import { Button, Field, Input, Notice, Segmented, useTitle } from "@/ui";

const LAST_TENANT = "edgewise.tenant";

export function SignInPage() {
  useTitle("Sign in");
  return (
    <main className="sign-in">
      <img src={logo} alt="" width={44} height={44} />
      <h1>Sign in to Edgewise</h1>
      <div className="card">
        <SignInForm />
      </div>
      <p className="muted small">
        First time here? Open the link that <code>edgewise up</code> printed.
      </p>
    </main>
  );
}

export function SignInForm() {
  const [method, setMethod] = useState<"password" | "key">("password");
  const tenant = useSearchParams()[0].get("tenant") ?? localStorage.getItem(LAST_TENANT) ?? "";
  const attempt = useMutation({
    mutationFn: signIn,
    onSuccess: (_, { name, customer_id }) => name && localStorage.setItem(LAST_TENANT, customer_id ?? ""),
  });

  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    attempt.mutate(Object.fromEntries([...new FormData(event.currentTarget)].filter(([, value]) => value)));
  }
  return (
    <form className="stack sign-in-form" onSubmit={submit}>
      <Segmented
        label="Sign in with"
        value={method}
        onChange={(chosen) => {
          setMethod(chosen);
          attempt.reset();
        }}
        options={[
          { value: "password", label: "User" },
          { value: "key", label: "API key" },
        ]}
      />
      {method === "key" ? (
        <Field label="Key">
          <Input name="api_key" type="password" autoComplete="off" placeholder="ew_…" required />
        </Field>
      ) : (
        <>
          <Field label="Name">
            <Input name="name" autoComplete="username" autoCapitalize="none" required />
          </Field>
          <Field label="Password">
            <Input name="password" type="password" autoComplete="current-password" required />
          </Field>
          <details open={Boolean(tenant)}>
            <summary className="muted small">Another tenant</summary>
            <Field label="Tenant ID" hint="Your admin has it. Leave it empty for the first tenant.">
              <Input name="customer_id" defaultValue={tenant} />
            </Field>
          </details>
        </>
      )}
      {attempt.error && <Notice tone="danger">{messageOf(attempt.error)}</Notice>}
      <Button type="submit" variant="primary" busy={attempt.isPending}>
        Sign in
      </Button>
    </form>
  );
}
