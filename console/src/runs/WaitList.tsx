import "./runs.css";
import type { ReactNode } from "react";
import type { Schemas } from "@/api";
import { Button } from "@/ui";
import { useSteadyRows } from "@/ui/steady";
import { WaitCard } from "./WaitCard";

type Wait = Schemas["Wait"];

interface WaitListProps {
  waits: Wait[];
  source?: (wait: Wait) => ReactNode;
  empty?: ReactNode;
  /** Offers to take the answered cards away. */
  mayClear?: boolean;
}

/** A card stays where it is once it is answered, here or elsewhere, so that no other takes its place. */
export function WaitList({ waits, source, empty, mayClear }: WaitListProps) {
  const [cards, clear] = useSteadyRows(waits, ({ id }) => id);
  if (!cards.length) return empty;
  return (
    <div className="stack run-waits">
      {mayClear && (
        <div>
          <Button size="small" aria-disabled={!cards.some(({ isGone }) => isGone)} onClick={clear}>
            Clear the answered
          </Button>
        </div>
      )}
      {cards.map(({ key, row, isGone }) => (
        <WaitCard key={key} wait={row} source={source?.(row)} isGone={isGone} />
      ))}
    </div>
  );
}
