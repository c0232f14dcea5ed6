/** Something that the model says or calls. A call gets its id when sent, so a part can be reused. */
export type Part =
  | { type: 'text'; text: string }
  | { type: 'tool_use'; name: string; input: Record<string, unknown> };

export interface StreamedAnswer {
  content: Part[];
  /** Any stop reason. By default `tool_use` or `end_turn`, or `max_tokens` past the limit. */
  stop?: string;
  /** By default, a count of the content. */
  outputTokens?: number;
  /** How long the model thinks once the response has begun. */
  thinkMs?: number;
  /** What it shows of that, if the request asks for summarised thinking. */
  thought?: string;
  /** Streams text word by word, with this pause after each. */
  wordMs?: number;
  /**
   * Breaks the stream inside its last block: by dropping the socket, ending cleanly, going
   * silent, sending only pings, or with an error event of this type.
   */
  breaks?: 'drop' | 'eof' | 'silence' | 'pings' | { error: string };
}

export interface ErrorAnswer {
  status: number;
  /** By default, the type that the API gives with this status. */
  type?: string;
  message?: string;
  errorCode?: string;
  headers?: Record<string, string>;
}

/** What the model does with a request. A string is said; `sse` is sent as it is. */
export type Answer = string | Part | Part[] | StreamedAnswer | ErrorAnswer | { sse: string };

/**
 * @example
 * [say('I will look first.'), read('README.md')]
 */
export function say(text: string): Part {
  return { type: 'text', text };
}

/**
 * @example
 * call('submit_plan', { plan: 'One new file.' })
 */
export function call(name: string, input: Record<string, unknown> = {}): Part {
  return { type: 'tool_use', name, input };
}

/**
 * @example
 * read('README.md')
 */
export function read(path: string): Part {
  return call('read_file', { path });
}

/**
 * @example
 * write('NOTES.md', 'A note.\n')
 */
export function write(path: string, content: string): Part {
  return call('write_file', { path, content });
}

/**
 * @example
 * edit('sum.js', 'a - b', 'a + b')
 */
export function edit(path: string, oldText: string, newText: string): Part {
  return call('edit_file', { path, old_text: oldText, new_text: newText });
}

/**
 * @example
 * bash('npm test')
 */
export function bash(command: string, options: Record<string, unknown> = {}): Part {
  return call('bash', { command, ...options });
}

/**
 * @example
 * send('lead', 'Which version?')
 */
export function send(to: string, content: string): Part {
  return call('send_message', { to, content });
}

/**
 * @example
 * [write('LICENSE', 'MIT\n'), complete('Added it.')]
 */
export function complete(result = 'Done.'): Part {
  return call('complete_task', { result });
}

/** Spells out the short forms of an answer. */
export function inFull(answer: Answer): StreamedAnswer | ErrorAnswer | { sse: string } {
  if (typeof answer === 'string') return { content: [say(answer)] };
  if (Array.isArray(answer)) return { content: answer };
  return 'type' in answer && !('status' in answer) ? { content: [answer] } : answer;
}
