const KEY = 'partitur-theme';
const YEAR_SECONDS = 31_536_000;

const { style } = document.documentElement;

// Each run has a port of its own, and only a cookie is shared between ports. A file has no cookies.
const isFile = location.protocol === 'file:';

export function recallTheme(): void {
  try {
    const cookie = new RegExp(`${KEY}=(light|dark)`).exec(document.cookie)?.[1];
    style.colorScheme = (isFile ? localStorage.getItem(KEY) : cookie) ?? '';
  } catch {
    // A browser may be set to keep nothing. The page then follows the system's theme.
  }
}

export function switchTheme(): void {
  const isDark = style.colorScheme
    ? style.colorScheme === 'dark'
    : matchMedia('(prefers-color-scheme: dark)').matches;
  const theme = isDark ? 'light' : 'dark';

  style.colorScheme = theme;
  if (isFile) localStorage.setItem(KEY, theme);
  // biome-ignore lint/suspicious/noDocumentCookie: it is read before the first paint, which the Cookie Store API cannot do
  else document.cookie = `${KEY}=${theme}; max-age=${YEAR_SECONDS}; samesite=strict`;
}
