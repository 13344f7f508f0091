import { createStore } from "./store";

export type Theme = "system" | "light" | "dark";

const STORED_AS = "edgewise.theme";
const stored = localStorage.getItem(STORED_AS);
const theme = createStore<Theme>(stored === "light" || stored === "dark" ? stored : "system");
document.documentElement.dataset.theme = theme.get();

export const useTheme = theme.useValue;

export function setTheme(chosen: Theme): void {
  localStorage.setItem(STORED_AS, chosen);
  document.documentElement.dataset.theme = chosen;
  theme.set(chosen);
}
