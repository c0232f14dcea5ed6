import * as z from 'zod';
import { NO_USAGE } from '../../../../machines/shared/model.ts';
import {
  absent,
  clientTool,
  count,
  FILE_LEFT_OUT,
  inline,
  type ModelApi,
  modelName,
  oneAnswer,
  outputLimit,
  Picture,
  passed,
  thinkingWithin,
  usageOf,
} from './api.ts';

const PATH = /^\/v1(?:alpha|beta)?\/models\/([\w.-]+):(generateContent|streamGenerateContent)$/;

const media = {
  inlineData: z.object({ mimeType: z.string(), data: z.string() }).optional(),
  fileData: z.undefined(inline).optional(),
};

type Media = z.infer<z.ZodObject<typeof media>>;

const isOtherFile = ({ inlineData }: Media) => inlineData?.mimeType.startsWith('image/') === false;

function withPicture({ inlineData, ...rest }: Media) {
  if (!inlineData) return rest;
  return { ...rest, inlineData: { ...inlineData, data: new Picture(inlineData.data) } };
}

const part = z
  .object({
    ...media,
    ...passed('text', 'thought', 'thoughtSignature', 'functionCall'),
    functionResponse: z
      .object({
        parts: z
          .array(z.object(media))
          .transform((parts) => parts.filter((one) => !isOtherFile(one)).map(withPicture))
          .optional(),
        ...passed('id', 'name', 'response'),
      })
      .optional(),
  })
  .transform((one) => (isOtherFile(one) ? { text: FILE_LEFT_OUT } : withPicture(one)));

const content = z.object({ parts: z.array(part).optional(), ...passed('role') });

const request = z.object({
  model: modelName,
  contents: z.array(content),
  systemInstruction: content.optional(),
  tools: z.array(z.strictObject(passed('functionDeclarations'), clientTool)).optional(),
  cachedContent: absent,
  generationConfig: z
    .object({
      maxOutputTokens: outputLimit,
      candidateCount: oneAnswer,
      thinkingConfig: z
        .object({
          thinkingBudget: z.number().optional(),
          ...passed('includeThoughts', 'thinkingLevel'),
        })
        .optional(),
      ...passed('frequencyPenalty', 'presencePenalty', 'responseJsonSchema', 'responseMimeType'),
      ...passed('responseSchema', 'seed', 'stopSequences', 'temperature', 'topK', 'topP'),
    })
    .optional(),
  toolConfig: z.object(passed('functionCallingConfig')).optional(),
  ...passed('safetySettings'),
});

/** A chunk of a stream, or a whole reply. */
const reply = z.object({
  candidates: z.array(z.object({ finishReason: z.string().nullish() })).catch([]),
  promptFeedback: z.object({ blockReason: z.string().nullish() }).nullish(),
  usageMetadata: z
    .object({
      promptTokenCount: count,
      cachedContentTokenCount: count,
      candidatesTokenCount: count,
      thoughtsTokenCount: count,
    })
    .nullish(),
});

export const gemini: ModelApi = {
  provider: 'google',
  path: PATH,

  read({ body: given, url }) {
    const [, name, method] = PATH.exec(url.pathname) ?? [];
    const { model, ...body } = request.parse({ ...(given as object), model: name });
    const { generationConfig: config } = body;
    const isStreamed = method !== 'generateContent' && url.searchParams.get('alt') === 'sse';

    return {
      model: `google:${model}`,
      path: `/models/${model}:${method}${isStreamed ? '?alt=sse' : ''}`,
      body,
      isStreamed,
      maxTokens: config?.maxOutputTokens ?? null,

      limit(maxOutputTokens) {
        const budget = config?.thinkingConfig?.thinkingBudget;
        const thinkingConfig = config?.thinkingConfig && {
          ...config.thinkingConfig,
          thinkingBudget: budget && thinkingWithin(maxOutputTokens, budget),
        };
        return { generationConfig: { ...config, maxOutputTokens, thinkingConfig } };
      },
    };
  },

  tally: () => ({
    usage: NO_USAGE,
    hasStopped: false,
    take(event) {
      const { candidates = [], promptFeedback, usageMetadata } = reply.safeParse(event).data ?? {};
      this.hasStopped ||= candidates.some(({ finishReason }) => finishReason);
      this.hasStopped ||= Boolean(promptFeedback?.blockReason);
      if (!usageMetadata?.promptTokenCount) return;

      const { promptTokenCount, cachedContentTokenCount } = usageMetadata;
      const output = usageMetadata.candidatesTokenCount + usageMetadata.thoughtsTokenCount;
      this.usage = usageOf(promptTokenCount, output, cachedContentTokenCount);
    },
  }),
};
