import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { diagrams, packagePath } from '../index.ts';
import type { Embedded } from './wire.ts';

const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="M0 3.5h16M0 8.5h16M0 13.5h16" stroke="#888"/><path d="M3 6h4M9 11h4" stroke="#3b5bdb" stroke-width="4" stroke-linecap="round"/></svg>',
)}`;

export function readAsset(name: 'page.js' | 'style.css' | 'inspector.js'): Promise<string> {
  return readFile(packagePath('dist', 'page', name), 'utf8');
}

function hashOf(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

/** The whole page as one document, and a policy under which nothing else can run or load. */
export async function buildDocument(options: { archive?: Embedded['archive']; inspect?: boolean }) {
  const { archive, inspect } = options;
  const [script, style] = await Promise.all([readAsset('page.js'), readAsset('style.css')]);
  const embedded: Embedded = { charts: await diagrams(), archive };

  const chartStyles = Object.values(embedded.charts).flatMap(
    ({ svg }) => /<style>(.*?)<\/style>/s.exec(svg)?.[1] ?? [],
  );

  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}${inspect ? " 'self'" : ''}`,
    `style-src ${[style, ...new Set(chartStyles)].map(hashOf).join(' ')}`,
    `connect-src ${archive ? "'none'" : "'self'"}`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');

  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Partitur</title>
<link rel="icon" href="${ICON}">
<style>${style}</style>
</head>
<body>
<script id="embedded" type="application/json">${JSON.stringify(embedded).replaceAll('<', '\\u003c')}</script>
<script type="module">${script}</script>
</body>
</html>
`;

  return { html, policy };
}
