// The same loop on LangGraph.js, at its fastest durable settings: SQLite, a write before each
// step, and a channel that stores only new messages.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ChatAnthropic } from '@langchain/anthropic';
import { tool } from '@langchain/core/tools';
import { MessagesDeltaValue, START, StateGraph, StateSchema } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import * as z from 'zod';

const [agents, state] = process.argv.slice(2);

const read = tool(({ path }) => readFile(path, 'utf8'), {
  name: 'read_file',
  description: 'Read a file.',
  schema: z.object({ path: z.string() }),
});
const model = new ChatAnthropic({ model: 'claude-sonnet-5-6', streaming: true }).bindTools([read]);

const graph = new StateGraph(new StateSchema({ messages: MessagesDeltaValue }))
  .addNode('agent', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addNode('tools', new ToolNode([read]))
  .addEdge(START, 'agent')
  .addConditionalEdges('agent', toolsCondition)
  .addEdge('tools', 'agent')
  .compile({ checkpointer: SqliteSaver.fromConnString(join(state, 'checkpoints.sqlite')) });

await Promise.all(
  Array.from({ length: Number(agents) }, (_, agent) =>
    graph.invoke(
      { messages: [{ role: 'user', content: 'Read the files.' }] },
      { configurable: { thread_id: `agent${agent}` }, durability: 'sync', recursionLimit: 10_000 },
    ),
  ),
);
