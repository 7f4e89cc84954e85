// det's HTTP API as an AWS Lambda function, behind a function URL or API Gateway. Its handler is `main.handler`.
import { loadDetector } from '@det/models';
import { createService } from '@det/server';
import { Hono } from 'hono';
import { handle } from 'hono/aws-lambda';

// This runs once for each instance, so only a cold start loads the model.
const detector = await loadDetector(process.env.MODEL ?? 'model.safetensors');
const service = await createService(detector);

export const handler = handle(new Hono().mount('/', service.fetch));
