/** Which runs a published version answers. */
export type Audience = "all" | "canary" | "shadow";

const PERCENT = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 3 });

export const percentOf = (share: number) => PERCENT.format(share);

export const shareOf = (percent: string) => Number((Number(percent) / 100).toPrecision(12));

export const isShare = (percent: string) => Number(percent) > 0 && Number(percent) < 100;

export const trialInWords = ({ shadow, share }: { shadow: boolean; share: number }) =>
  shadow ? "a shadow" : `a canary for ${percentOf(share)} of the runs`;
