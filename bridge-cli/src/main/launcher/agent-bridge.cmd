@echo off
rem Runs Agent Bridge from an unpacked package.
rem The package has this file under two more names, which start the review page and the MCP server.
setlocal EnableExtensions DisableDelayedExpansion

rem A bare name would be looked for in the current directory first, which may be a repository that an agent has written to.
set "BRIDGE_JAVA="
for %%p in (java.exe) do set "BRIDGE_JAVA=%%~$PATH:p"
if /i "%BRIDGE_JAVA%"=="%CD%\java.exe" set "BRIDGE_JAVA="
if defined JAVA_HOME if exist "%JAVA_HOME%\bin\java.exe" set "BRIDGE_JAVA=%JAVA_HOME%\bin\java.exe"
if not defined BRIDGE_JAVA goto noJava

set "BRIDGE_JAR=%~dp0..\lib\agent-bridge.jar"
set "BRIDGE_OPTIONS=-Xlog:disable -Xlog:all=warning:stderr -XX:+DisplayVMOutputToStderr -XX:TieredStopAtLevel=1 -Djdk.console=java.base"
set "BRIDGE_MAIN="
if /i "%~n0"=="agent-bridge-review" set "BRIDGE_MAIN=dev.agentbridge.cli.review.ReviewPage"
if /i "%~n0"=="agent-bridge-mcp" set "BRIDGE_MAIN=dev.agentbridge.cli.mcp.DelegationServer"
if defined BRIDGE_MAIN goto server
rem On its own command line, java.exe would expand wildcards and lose the characters outside the system's code page.
set AGENT_BRIDGE_ARGUMENTS=%*
"%BRIDGE_JAVA%" %BRIDGE_OPTIONS% %AGENT_BRIDGE_JAVA_OPTS% -jar "%BRIDGE_JAR%"
exit /b %ERRORLEVEL%

:server
"%BRIDGE_JAVA%" %BRIDGE_OPTIONS% %AGENT_BRIDGE_JAVA_OPTS% -cp "%BRIDGE_JAR%;%~dp0..\lib\servers\*" %BRIDGE_MAIN% %*
exit /b %ERRORLEVEL%

:noJava
echo agent-bridge: java was not found; install a JDK 17 or later, or set JAVA_HOME 1>&2
exit /b 1
