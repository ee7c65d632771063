import type { Recipe, Toolchain } from './toolchain.ts';

function tested(tool: string, args: string): Recipe {
  return { setup: null, checks: [{ name: 'test', run: `${tool} ${args}` }], tools: [tool] };
}

export const cargo: Toolchain = {
  manifests: ['Cargo.toml'],
  isCoveredBy: ({ read }, { has }) => /^\[workspace\b/m.test(read('Cargo.toml')) && !has('Cargo.lock'),
  recipe: ({ read }) => tested('cargo', /^\[workspace\b/m.test(read('Cargo.toml')) ? 'test --workspace' : 'test'),
};

export const go: Toolchain = {
  manifests: ['go.mod'],
  // `./...` stops at the border of a module.
  isCoveredBy: () => false,
  recipe: () => tested('go', 'test -count=1 ./...'),
};

export const maven: Toolchain = {
  manifests: ['pom.xml'],
  isCoveredBy: () => true,
  recipe: ({ has }) => tested(has('mvnw') ? './mvnw' : 'mvn', '-B test'),
};

export const gradle: Toolchain = {
  manifests: ['gradlew', 'settings.gradle', 'settings.gradle.kts', 'build.gradle', 'build.gradle.kts'],
  isCoveredBy: (_, { has }) => !has('gradlew'),
  recipe: ({ has }) => tested(has('gradlew') ? './gradlew' : 'gradle', '--no-daemon --no-build-cache test'),
};
