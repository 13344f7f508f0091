import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

const Heading: Components["h1"] = ({ children }) => <p className="strong">{children}</p>;

const COMPONENTS: Components = {
  // A model can be talked into putting data in a picture's address, so no picture is ever fetched.
  img: ({ alt }) => alt,
  a: ({ href, children }) =>
    href ? (
      <a href={href} title={href} target="_blank" rel="noopener noreferrer">
        {children}
      </a>
    ) : (
      children
    ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
  // A reply is no part of the page's outline.
  ...Object.fromEntries(["h1", "h2", "h3", "h4", "h5", "h6"].map((name) => [name, Heading])),
};

/** HTML in the text is shown as text. */
export default function Markdown({ text }: { text: string }) {
  return (
    <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
      {text}
    </ReactMarkdown>
  );
}
