import { memo, type ReactNode, useState } from 'react';
import { type Entry, headline, type ReplyPart, readReply } from '../../../views/index.ts';
import type { Recording } from '../model/recording.ts';
import type { Mark } from '../model/run-index.ts';
import { output, plain } from '../parts/format.ts';

/** One entry of a transcript. */
export const TranscriptEntry = memo(
  ({ mark, agent, recording }: { mark: Mark; agent: string; recording: Recording }) => {
    const entry = recording.commit(mark.seq).entries?.[mark.position]?.entry as Entry;

    switch (entry.kind) {
      case 'reply':
        return readReply(entry.content).parts.map((part, position) => (
          <Said key={position} part={part} agent={agent} />
        ));
      case 'result':
        return (
          <Fold
            kind={entry.isError ? 'error' : 'result'}
            title={entry.isError ? 'error' : '↳'}
            summary={output(entry.text.slice(0, 500))}
          >
            {() => output(entry.text)}
          </Fold>
        );
      case 'restart':
        return (
          <Fold kind="told" title="starts over" summary={entry.text}>
            {() => plain(entry.text)}
          </Fold>
        );
      default:
        return <Told text={entry.text} kind={entry.kind} />;
    }
  },
);

/** The runtime's own envelopes become headings. No content can imitate one. */
function Told({ text, kind }: { text: string; kind: 'text' | 'mail' }) {
  const [, tag, attributes = '', body = text] =
    /^<(mail|assignment) (.*)>\n([\s\S]*)\n<\/\1>$/.exec(text) ?? [];
  const named = (name: string) => new RegExp(`\\b${name}="([^"]*)"`).exec(attributes)?.[1];

  const heading = {
    mail: `${named('type')} from ${named('from')}`,
    assignment: `assignment ${named('task')}`,
  }[tag ?? ''];
  return (
    <div className="told" data-kind={kind}>
      {heading && <span className="label">{heading}</span>}
      <p className="prose">{plain(body)}</p>
    </div>
  );
}

function Said({ part, agent }: { part: ReplyPart; agent: string }) {
  if (part.type === 'call') return <Called name={part.name} input={part.input} />;
  if (!part.text) return null;

  return part.type === 'thought' ? (
    <Fold kind="thought" title="thinks" summary={part.text}>
      {() => plain(part.text)}
    </Fold>
  ) : (
    <div className="said">
      <span className="label">{agent}</span>
      <p className="prose">{plain(part.text)}</p>
    </div>
  );
}

function Called({ name, input }: { name: string; input: object }) {
  const fields = Object.entries(input).map(([key, value]) => ({
    key,
    text: typeof value === 'string' ? value : JSON.stringify(value, null, 2),
  }));
  return (
    <Fold kind="call" title={plain(name)} summary={fields[0]?.text ?? ''}>
      {() => plain(fields.map(({ key, text }) => `${key}: ${text}`).join('\n'))}
    </Fold>
  );
}

/** One line that opens. What is inside may be long, and is made only then. */
function Fold(props: { kind: string; title: string; summary: string; children(): ReactNode }) {
  const [isOpen, setOpen] = useState(false);

  return (
    <details data-kind={props.kind} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <b>{props.title}</b> {headline(plain(props.summary.slice(0, 500)))}
      </summary>
      {isOpen && <pre>{props.children()}</pre>}
    </details>
  );
}
