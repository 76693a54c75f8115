import { Store } from './store.ts';

type Theme = 'light' | 'dark';

const STORAGE_KEY = 'varve.theme';
const prefersDark = matchMedia('(prefers-color-scheme: dark)');

const systemTheme = (): Theme => (prefersDark.matches ? 'dark' : 'light');
const chosenTheme = (): Theme => (localStorage.getItem(STORAGE_KEY) as Theme | null) ?? systemTheme();

export const theme = new Store(chosenTheme());

function apply(): void {
  document.documentElement.dataset.theme = chosenTheme();
  theme.set(chosenTheme());
}
apply();
prefersDark.addEventListener('change', apply);

/** Coming back to the system's theme follows the system again. */
export function toggleTheme(): void {
  const next = theme.value === 'dark' ? 'light' : 'dark';
  if (next === systemTheme()) localStorage.removeItem(STORAGE_KEY);
  else localStorage.setItem(STORAGE_KEY, next);
  apply();
}

/** A canvas cannot use the style sheet's variables by name. */
export function colorOf(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
