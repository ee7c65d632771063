import { spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from '../../src/platform/system/programs.ts';
import { type Project, VALUES } from './project.ts';

const each = (text: (index: number) => string) => VALUES.map(text).join(', ');

/** Its test builds a program of the project and runs it, which Go's cache of results does not see. */
export const go: Project = {
  programs: { go: findProgram('go', process.env) },
  env: () => ({ GOPROXY: 'off', CGO_ENABLED: '0', GOCACHE: join(homedir(), '.cache/go-build') }),
  files: {
    'service/go.mod': 'module values\n\ngo 1.19\n',
    'service/cmd/main.go': `package main\n\nfunc main() {\n\tsum := 0
\tfor _, value := range []int{${each((index) => `v${index}`)}} {\n\t\tsum += value + value%2*100\n\t}
\tif sum >= 100 {\n\t\tpanic(sum)\n\t}\n}\n`,
    'service/values_test.go': `package values\n\nimport (\n\t"os/exec"\n\t"testing"\n)\n
func TestValues(t *testing.T) {\n\tif out, err := exec.Command("go", "run", "./cmd").CombinedOutput(); err != nil {
\t\tt.Fatal(string(out))\n\t}\n}\n`,
  },
  value: (index, value) => [`service/cmd/v${index}.go`, `package main\n\nconst v${index} = ${value}\n`],
};

/** rustup's own `cargo` needs the user's home, so the toolchain's is taken. */
function rustTool(name: string): string | undefined {
  const sysroot = spawnSync('rustc', ['--print', 'sysroot'], { encoding: 'utf8' }).stdout?.trim();
  return sysroot && findProgram(name, { PATH: join(sysroot, 'bin') });
}

/** The user shares one target directory between all builds. */
export const cargo: Project = {
  programs: { cargo: rustTool('cargo'), rustc: rustTool('rustc') },
  env: (w) => ({ CARGO_NET_OFFLINE: 'true', CARGO_TARGET_DIR: join(w.env.TMPDIR, 'target') }),
  files: {
    '.gitignore': 'target\n',
    'Cargo.toml': '[workspace]\nmembers = ["values"]\nresolver = "2"\n[profile.dev]\ndebug = false\n',
    'values/Cargo.toml': '[package]\nname = "values"\nversion = "1.0.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    'values/src/lib.rs': `${VALUES.map((index) => `pub mod v${index};\n`).join('')}
#[test]\nfn values() {\n    let values = [${each((index) => `v${index}::VALUE`)}];
    assert!(values.iter().all(|value| value % 2 == 0) && values.iter().sum::<i32>() < 100);\n}\n`,
  },
  prepare: 'cargo test',
  value: (index, value) => [`values/src/v${index}.rs`, `pub const VALUE: i32 = ${value};\n`],
};

/** Maven's plugins and JUnit are read from the local repository of whoever runs the test. */
const JARS = join(homedir(), '.m2/repository');

function java(programs: Project['programs'], files: Project['files']): Project {
  return {
    programs,
    // Java takes the home folder from the system, not from HOME.
    env: (w) => ({ GRADLE_USER_HOME: join(w.env.HOME, '.gradle') }),
    files: {
      '.gitignore': 'target\nbuild\n.gradle\n',
      'src/test/java/ValuesTest.java': `public class ValuesTest {\n  @org.junit.jupiter.api.Test\n  public void values() {
    int sum = 0;\n    for (int value : new int[] {${each((index) => `V${index}.VALUE`)}}) sum += value + value % 2 * 100;
    org.junit.jupiter.api.Assertions.assertTrue(sum < 100);\n  }\n}\n`,
      ...files,
    },
    value: (index, value) => [
      `src/main/java/V${index}.java`,
      `class V${index} { static final int VALUE = ${value}; }\n`,
    ],
  };
}

const artifact = (group: string, name: string, version: string) =>
  `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`;
const plugin = (name: string, version: string) =>
  `<plugin>${artifact('org.apache.maven.plugins', `maven-${name}-plugin`, version)}</plugin>`;

export const maven = java(
  { mvn: findProgram('mvn', process.env) },
  {
    '.mvn/maven.config': `--offline\n-Dmaven.repo.local=${JARS}\n`,
    '.mvn/jvm.config': '-XX:TieredStopAtLevel=1\n',
    'pom.xml': `<project><modelVersion>4.0.0</modelVersion>${artifact('test', 'values', '1')}
<properties><maven.compiler.release>17</maven.compiler.release></properties>
<dependencies><dependency>${artifact('org.junit.jupiter', 'junit-jupiter', '5.11.4')}</dependency></dependencies>
<build><plugins>${plugin('resources', '3.3.1')}${plugin('compiler', '3.13.0')}${plugin('surefire', '3.5.4')}</plugins></build>
</project>\n`,
  },
);

export const gradle = java(
  { gradle: findProgram('gradle', process.env) },
  {
    'settings.gradle': "rootProject.name = 'values'\n",
    'gradle.properties': 'org.gradle.caching=true\n',
    'build.gradle': `plugins { id 'java' }\nrepositories { maven { url = uri('${JARS}') } }
dependencies {\n  testImplementation 'org.junit.jupiter:junit-jupiter:5.11.4'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.11.4'\n}\ntest { useJUnitPlatform() }\n`,
  },
);
