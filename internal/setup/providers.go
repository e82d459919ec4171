package setup

// preset is a provider's block from the manual's page on providers.
type preset struct {
	name, baseURL string
	// variable holds the key. A local server has none.
	variable string
	// model is the default that a person is offered.
	model string
	// settings are further lines of the llm section.
	settings []string
}

const (
	azure          = "azure"
	openAIVariable = "OPENAI_API_KEY"
)

func presets() []preset {
	const completionTokens, noVision, smallWindow = "token_limit_field: max_completion_tokens", "vision: false", "context_tokens: 32768"
	return []preset{
		{"openai", "https://api.openai.com/v1", openAIVariable, "gpt-5.4-mini", []string{completionTokens}},
		{azure, "", "AZURE_OPENAI_API_KEY", "", []string{completionTokens}},
		{"anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "claude-sonnet-5-5", []string{"context_tokens: 200000"}},
		{"deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek-flash", nil},
		{"qwen", "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "qwen3.8-max", nil},
		{"kimi", "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", "kimi-k3", nil},
		{"glm", "https://api.z.ai/api/paas/v4", "ZAI_API_KEY", "glm-5.3",
			[]string{noVision, "extra_body:", "  tool_stream: true", "  thinking: {type: enabled, clear_thinking: false}"}},
		{"gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "gemini-3.8-flash", nil},
		{"openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "google/gemini-3.8-flash", nil},
		{"mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral-large-latest", nil},
		{"ollama", "http://localhost:11434/v1", "", "qwen3", []string{smallWindow, noVision, "first_byte_timeout: 5m"}},
		{"vllm", "http://localhost:8000/v1", "", "Qwen/Qwen3-8B", []string{smallWindow, noVision}},
		{"llama.cpp", "http://localhost:8080/v1", "", "local", []string{smallWindow, noVision}},
	}
}
