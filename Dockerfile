# An image that runs `det serve`. docs/deploy.md has the commands.
FROM node:24-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends cmake
WORKDIR /src
COPY . .
RUN npx --yes pnpm@10 pack:all
WORKDIR /det
RUN npm install --omit=dev /src/dist/tarballs/*.tgz

FROM node:24-bookworm-slim
COPY --from=build /det /det
ENV PATH=/det/node_modules/.bin:$PATH
USER node
WORKDIR /home/node
EXPOSE 8000
HEALTHCHECK --start-period=2m CMD ["node", "--eval", "fetch('http://127.0.0.1:8000/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["det", "serve", "--host", "0.0.0.0"]
