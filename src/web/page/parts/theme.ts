/** The page follows the system's theme until this is called. */
export function switchTheme(): void {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === 'dark'
    : matchMedia('(prefers-color-scheme: dark)').matches;

  style.colorScheme = isDark ? 'light' : 'dark';
}
