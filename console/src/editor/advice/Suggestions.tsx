import { Check, X } from "lucide-react";
import { messageOf } from "@/api";
import { edgeKey } from "@/graph/model";
import { Button, IconButton, Notice } from "@/ui";
import { useTitleOf } from "../context";
import { percent, toneOf } from "./Confidence";
import type { Offer, Suggestions } from "./useSuggestions";

function useRoute() {
  const titleOf = useTitleOf();
  return ({ source, outcome, target }: Offer) =>
    `${titleOf(source)}${outcome ? ` (${outcome})` : ""} → ${titleOf(target)}`;
}

/** With `isBrief`, as they appear on the edge itself. */
export function SuggestionButtons({
  offer,
  suggestions,
  isBrief,
}: {
  offer: Offer;
  suggestions: Suggestions;
  isBrief?: boolean;
}) {
  const route = useRoute()(offer);
  const confidence = percent(offer.confidence);
  return (
    <div className="editor-verdict" data-tone={toneOf(offer.confidence)} title={offer.relation_label}>
      <span className="strong">{isBrief ? confidence : `${confidence}, ${offer.band}`}</span>
      <IconButton
        size="small"
        icon={Check}
        label={`Accept ${route}`}
        onClick={() => void suggestions.accept([offer])}
      />
      <IconButton size="small" icon={X} label={`Reject ${route}`} onClick={() => suggestions.reject(offer)} />
    </div>
  );
}

export function SuggestionList({ suggestions }: { suggestions: Suggestions }) {
  const { offers, error, isFetching, nodeId } = suggestions;
  const routeOf = useRoute();
  const isForAll = nodeId === undefined;
  if (error)
    return (
      <Notice tone="warning" title="No suggestions">
        {messageOf(error)}
      </Notice>
    );
  if (!offers.length) {
    return (
      isForAll && (
        <p className="muted" role="status">
          {isFetching ? "Working out the edges…" : "There is no edge to suggest."}
        </p>
      )
    );
  }
  return (
    <section className="stack tight" aria-label="Suggested edges">
      {isForAll && offers.length > 1 && (
        <Button icon={Check} onClick={() => void suggestions.accept(offers)}>
          Accept all {offers.length}
        </Button>
      )}
      {offers.map((offer) => (
        <article key={edgeKey(offer)} className="editor-offer" data-tone={toneOf(offer.confidence)}>
          <div className="row wrap">
            <span className="strong grow">{routeOf(offer)}</span>
            <SuggestionButtons offer={offer} suggestions={suggestions} />
          </div>
          <p>{offer.relation_label}</p>
          <p className="small editor-why">{offer.reason}</p>
        </article>
      ))}
    </section>
  );
}
