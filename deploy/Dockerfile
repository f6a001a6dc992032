# From the repository's root: docker build --file deploy/Dockerfile --tag reprise:0.1.0 .
FROM node:24-bookworm-slim AS build
WORKDIR /opt/reprise
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . ./
RUN node scripts/prepare.js && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

# The model is in the image, so that learners need neither the internet nor a volume. "none" leaves it out.
ARG EMBEDDING_MODEL=Xenova/all-MiniLM-L6-v2
RUN XDG_CACHE_HOME=/opt/cache node deploy/fetch-model.ts "$EMBEDDING_MODEL" && chmod -R a+rX /opt/cache

FROM node:24-bookworm-slim
COPY --from=build /opt/cache /opt/cache
COPY --from=build /opt/reprise/node_modules /opt/reprise/node_modules
COPY --from=build /opt/reprise/package.json /opt/reprise/LICENSE /opt/reprise/
COPY --from=build /opt/reprise/bin /opt/reprise/bin
COPY --from=build /opt/reprise/examples /opt/reprise/examples
COPY --from=build /opt/reprise/dist /opt/reprise/dist
RUN mkdir /opt/bin && ln -s /opt/reprise/bin/reprise.js /opt/bin/reprise
ENV PATH=/opt/bin:$PATH XDG_CACHE_HOME=/opt/cache HOME=/home/node
# Gives freed memory back to the system. Unset, `reprise serve` starts itself again to set it.
ENV MALLOC_TRIM_THRESHOLD_=1048576

# Reprise reads the reprise.yaml that is mounted here, and writes only to /home/node and /tmp.
WORKDIR /etc/reprise
USER 1000:1000
EXPOSE 7377 9464
ENTRYPOINT ["reprise"]
CMD ["serve", "--host", "0.0.0.0"]
