"""Java and Kotlin: Maven and Gradle."""

from ticketsmith.languages.toolchains.toolchain import Project, Toolchain

SUFFIXES = ("java", "kt", "scala", "groovy")
NO_TESTS = "'-Dtest=*#noSuchTest' -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false"


def detect_maven(project: Project) -> Toolchain | None:
    if not project.has("pom.xml"):
        return None
    program = "./mvnw" if project.has("mvnw") else "mvn"
    # Surefire downloads its JUnit or TestNG provider only when asked to run something, so ask for nothing.
    install = f"{program} -B -q test {NO_TESTS}"
    return Toolchain("maven", SUFFIXES, (install,), f"{program} test")


def detect_gradle(project: Project) -> Toolchain | None:
    if not project.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
        return None
    program = "./gradlew" if project.has("gradlew") else "gradle"
    # The tests' run-time libraries are downloaded only by the test task. A dry run needs Gradle 8.3.
    installs = (f"{program} --no-daemon test --test-dry-run", f"{program} --no-daemon testClasses")
    variables = {"GRADLE_USER_HOME": "{scratch}/home/.gradle"}  # Java does not take its home from HOME.
    return Toolchain("gradle", SUFFIXES, installs, f"{program} --no-daemon test", variables=variables)
