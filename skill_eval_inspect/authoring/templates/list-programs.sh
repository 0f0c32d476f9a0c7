# Prints what a drafted case can rely on in this sandbox.
grep PRETTY_NAME /etc/os-release
for program in bash git curl jq make gcc go java zip unzip sqlite3 pandoc soffice chromium python3 pip node npm; do
  command -v "$program"
done
python3 --version 2>/dev/null && python3 -m pip list --format=freeze 2>/dev/null | head -n 100
node --version 2>/dev/null && ls "$NODE_PATH" 2>/dev/null
true
