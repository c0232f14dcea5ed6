import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk';
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import type { Model } from '../../model.ts';
import type { ModelSettings } from '../../provider.ts';
import { CLIENT_OPTIONS, cloudClaude } from './claude.ts';
import { AWS_VARIABLES, awsSettings } from './settings.ts';

export function bedrockClaude(env: NodeJS.ProcessEnv, settings: ModelSettings): Model {
  const { region, url, token, profile, accessKeyId, secretAccessKey, sessionToken } =
    awsSettings(env);
  const credentials =
    accessKeyId && secretAccessKey
      ? async () => ({ accessKeyId, secretAccessKey, sessionToken })
      : defaultProvider({ profile });

  const client = new AnthropicBedrock({
    ...CLIENT_OPTIONS,
    awsRegion: region,
    baseURL: url,
    apiKey: token ?? null,
    providerChainResolver: async () => credentials,
  });

  const signIn = async () => token ?? credentials();
  return cloudClaude({ client, signIn, variables: AWS_VARIABLES }, settings);
}
