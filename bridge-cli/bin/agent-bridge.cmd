@echo off
rem Runs Agent Bridge from an unpacked package.
setlocal
set "JAVA=java"
if exist "%JAVA_HOME%\bin\java.exe" set "JAVA=%JAVA_HOME%\bin\java.exe"
"%JAVA%" -Xlog:disable -Xlog:all=warning:stderr -XX:+DisplayVMOutputToStderr -XX:TieredStopAtLevel=1 -Djdk.console=java.base %AGENT_BRIDGE_JAVA_OPTS% -jar "%~dp0..\lib\agent-bridge.jar" %*
exit /b %ERRORLEVEL%
