import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { marked } from 'marked';
import { describe, expect, test } from 'vitest';
import {
  code,
  fenced,
  heading,
  listSection,
  markdownOf,
  paragraph,
  prose,
  table,
  words,
} from '../../src/jobs/markdown.ts';

const RENDERERS = {
  marked: (text) => marked.parse(text),
  'markdown-it': (text) => new MarkdownIt({ html: true, linkify: true }).render(text),
};

const PIECES = [
  ...['`', '``', '```', '~~~', '\\', '|', '||', '*', '_', '~', '#', '-', '1.', '>', '=', '&amp;'],
  ...[' ', '    ', '\n', '\n\n', '\r', '\x1b', '[', '](x)', '![a](b)', '[^1]', '[a]: b', 'x'],
  ...['<img src=x>', '<!--', 'http://a.invalid/', 'HTTP://a.invalid/', 'ftp://a/', 'www.a.com/'],
  ...['a.com/', 'a@b.com', '@all'],
];
const hostile = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 12, size: 'max' });

const tagsIn = (html) => [...html.matchAll(/<([^\s>/]+)/g)].map(([, name]) => name);

describe.for(Object.entries(RENDERERS))('in %s', ([, render]) => {
  test('an address before a code span, a fenced fix and a bar in code all stay as written', () => {
    const fix = 'Write:\n```js\nif (a) {\n  b();\n}\n```\nand *not* <b>this</b>, @ann.';
    const html = render(
      markdownOf([
        ...prose('see http://a.invalid/`<img src=x>`'),
        ...prose('or HTTP://a.invalid/`<img src=x>`, a.com/`<img src=x>` and a.com/<img src=x>'),
        ...prose(fix),
        table([[['Why']], [words('`a || b` is not `c`')], [words('`<img src=x> \\| b`')]]),
      ]),
    );

    expect(tagsIn(html)).not.toContain('img');
    expect(html).toContain('see http://a.invalid/<code>&lt;img src=x&gt;</code>');
    expect(html).toContain('<code class="language-js">if (a) {\n  b();\n}\n</code>');
    expect(html).toContain('and *not* &lt;b&gt;this&lt;/b&gt;, @\u200Bann.');
    expect(html).toContain('<td><code>a || b</code> is not <code>c</code></td>');
    expect(html).toContain('<td>&lt;img src=x&gt; \\| b</td>');
  });

  test('no text adds an element other than code, or changes what follows it', () => {
    const report = (text) =>
      markdownOf([
        heading(3, 'high: ', ...words(text)),
        paragraph('In ', code(`f${text}`), ` ${text}`),
        fenced(text),
        ...prose(text),
        table([
          [['A'], ['B'], ['C']],
          [words(text), [code(`f${text}`)], ['last']],
        ]),
        ...listSection('List', [['a ', ...words(text)]]),
      ]);
    // A renderer may link a bare domain, which shows the same text.
    const frameOf = (html) => tagsIn(html).filter((tag) => !/^(p|code|pre|a)$/.test(tag));
    const frame = frameOf(render(report('x')));

    fc.assert(
      fc.property(hostile, (text) => {
        const html = render(report(text));

        expect(frameOf(html)).toEqual(frame);
        expect(html).toContain('<td>last</td>');
        expect(html).not.toMatch(/href="[xb]"/);
      }),
      { seed: 20, numRuns: 300 },
    );
  });
});
