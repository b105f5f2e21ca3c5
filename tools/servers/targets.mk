WRITERS := $(abspath $(DEPS))/writers
WRITERS_STAMP := $(WRITERS)/stoker-$(firstword $(shell cksum tools/servers/requirements.txt))
ICEBERG_JARS := $(abspath $(DEPS))/iceberg
ICEBERG_STAMP := $(ICEBERG_JARS)/stoker-$(firstword $(shell cksum tools/servers/iceberg/pom.xml))

# Conda's Java has a list of authorities of its own. Behind a proxy it needs the machine's, as pip and conda use.
JAVA_TRUST := $(addprefix -Djavax.net.ssl.trustStore=,$(wildcard /etc/ssl/certs/java/cacerts))

export PYTHONPATH := $(PYTHONPATH):$(WRITERS)
export STOKER_ICEBERG_JARS := $(ICEBERG_JARS)

.PHONY: servers

servers: $(WRITERS_STAMP) $(ICEBERG_STAMP) ## Fetch the Iceberg catalog, and the writers of Iceberg and Delta tables

$(WRITERS_STAMP): | $(ENV_STAMP)
	rm -rf $(WRITERS)
	python -m pip install --quiet --no-deps --only-binary :all: --target $(WRITERS) -r tools/servers/requirements.txt
	touch $@

$(ICEBERG_STAMP): | $(ENV_STAMP)
	rm -rf $(ICEBERG_JARS)
	MAVEN_OPTS="$(JAVA_TRUST) $$MAVEN_OPTS" mvn --quiet --batch-mode --file tools/servers/iceberg/pom.xml \
		-Dmaven.repo.local=$(abspath $(DEPS))/maven \
		org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies -DoutputDirectory=$(ICEBERG_JARS)
	touch $@
