FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
# The native addons come prebuilt, and the project's own build needs the sources first.
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
ENV NODE_ENV=production VARVE_DATA=/data VARVE_HOST=0.0.0.0 VARVE_PORT=9000
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN ln -s /app/dist/varve.js /usr/local/bin/varve \
  && install -d -o node -g node /data
USER node
VOLUME /data
EXPOSE 9000
HEALTHCHECK --interval=5s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.VARVE_PORT}/ping`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["varve"]
CMD ["serve"]
