package dev.agentbridge.internal.config;

import dev.agentbridge.model.Grant;
import dev.agentbridge.model.SafeText;
import jakarta.validation.constraints.AssertTrue;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Size;
import java.util.List;

/** The constraints on any grant, whichever agent it is for. */
public record GrantForm(
        @Pattern(regexp = "[a-z][a-z0-9_-]{0,31}", message = "does not start with a kind, such as command: or dir:")
        String kind,

        @Size(max = GrantForm.LONGEST_VALUE, message = "is longer than {max} characters")
        String value,

        @AssertTrue(message = "holds control or invisible characters")
        boolean plain) {

    public static final int LONGEST_VALUE = 4096;

    /** Everything that is wrong with a grant's form, in plain words. */
    public static List<String> problems(Grant grant) {
        return Violation.of(new GrantForm(grant.kind(), grant.value(), SafeText.isPlain(grant.value()))).stream()
                .map(violation -> "the grant " + SafeText.wordToPaste(grant.toString()) + " " + violation.message())
                .toList();
    }
}
