@echo off
rem Runs Agent Bridge from a checkout: builds it if it is missing, and hands over to the launcher that the package has too.
rem The launchers of the review page and the MCP server are built beside that one.
setlocal EnableExtensions DisableDelayedExpansion

if exist "%~dp0..\target\checkout\bin\agent-bridge.cmd" goto run
echo agent-bridge: building... 1>&2
pushd "%~dp0..\.."
call mvn -B -q -Dquick -Dmaven.test.skip -Dassembly.skipAssembly -pl bridge-cli -am package 1>&2 <nul
popd
if exist "%~dp0..\target\checkout\bin\agent-bridge.cmd" goto run
echo agent-bridge: the build failed; run "mvn verify" in the checkout to see why 1>&2
exit /b 1

:run
rem With "call", percent signs and carets in the arguments would be expanded once more.
"%~dp0..\target\checkout\bin\agent-bridge.cmd" %*
